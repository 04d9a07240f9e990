"""Write the table of the Score Model component of Azure ML's designer, by pandas.

Needs Python 3.8. Release 0.0.196 of the modules holds no code, and the pins of 0.0.182 conflict, so:

    pip install --no-deps azureml-designer-classic-modules==0.0.182 azureml-designer-internal==0.0.70
    pip install azureml-designer-core==0.0.80 'azureml-telemetry==1.54.0.*' azureml-pipeline-core==1.54.0
    pip install scikit-learn==0.22.2 scipy==1.5.3 lightgbm==3.2.1 nimbusml==1.8.0 imbalanced-learn==0.4.3
    pip install azure-storage-blob==1.5.0 chardet==3.0.4 matplotlib==3.1.3 seaborn==0.10.0
"""

from azureml.studio.common.datatable.data_table import DataTable, DataTableColumnSelectionBuilder
from azureml.studio.modules.ml.initialize_models.binary_classifier.logistic_regression_biclassifier import (
    logistic_regression_biclassifier as two,
)
from azureml.studio.modules.ml.initialize_models.multi_classifier.logistic_regression_multiclassifier import (
    logistic_regression_multiclassifier as many,
)
from azureml.studio.modules.ml.score.score_generic_module.score_generic_module import score_generic
from common import LABELS, OUT, expect, rows

for kind, labels in LABELS.items():
    train, test = rows(labels)
    if len(labels) == 2:
        (learner,) = two.TwoClassLogisticRegressionModule.create_logistic_regression_biclassifier()
    else:
        (learner,) = many.MulticlassLogisticRegressionModule.create_logistic_regression_multiclassifier()
    learner.train(DataTable(train.copy()), DataTableColumnSelectionBuilder().include_col_names("target").build())
    name = f"azure_ml_{kind}.csv"
    score_generic(learner, DataTable(test.copy()), append_or_result_only=True).data_frame.to_csv(
        OUT / name, index=False
    )
    features, _ = learner.normalizer.transform(test[["x1", "x2"]], ["x1", "x2"])
    expect(name, learner.model.predict_proba(features), learner.label_classes, test["target"])
