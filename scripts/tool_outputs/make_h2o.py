"""Write H2O's predictions beside the test rows. Needs Java and `pip install h2o pandas`."""

import h2o
from common import LABELS, OUT, expect, rows
from h2o.estimators import H2OGeneralizedLinearEstimator

h2o.init(ip="127.0.0.1", nthreads=1, max_mem_size="1G", bind_to_localhost=True, telemetry=False)
try:
    for kind, labels in {**LABELS, "01_floats": [0, 1], "three_numbers": [1, 2, 3]}.items():
        parts = rows(labels)
        # From a data frame of numbers, classes that are declared on upload become "0.0" and "1.0".
        types = {"target": "enum"} if kind == "01_floats" else None
        train, test = (h2o.H2OFrame(part, column_types=types) for part in parts)
        for frame in train, test:
            frame["target"] = frame["target"].asfactor()
        model = H2OGeneralizedLinearEstimator(family="binomial" if len(labels) == 2 else "multinomial", seed=0)
        model.train(y="target", training_frame=train)
        predicted = model.predict(test)
        table = predicted.as_data_frame()
        truth = parts[1]["target"]
        # With two classes, `predict` is cut where F1 is largest and not at 0.5.
        more = {"decision_accuracy": round(float((table["predict"] == truth).mean()), 8)} if len(labels) == 2 else {}
        names = [f"h2o_{kind}.csv"]
        h2o.export_file(test.cbind(predicted), str(OUT / names[0]), force=True)
        if kind == "text":
            names.append("h2o_text_pandas.csv")
            test.cbind(predicted).as_data_frame().to_csv(OUT / names[1])
        mse = round(model.model_performance(test).mse(), 8)
        for name in names:
            expect(name, table.iloc[:, 1:].to_numpy(), sorted(labels), truth, reported={"mse": mse}, **more)
finally:
    h2o.cluster().shutdown()
