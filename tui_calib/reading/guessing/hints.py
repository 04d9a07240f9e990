"""The words in a column's name that hint at its role. Names in other languages are judged by their values."""

from tui_calib.data.names import words


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


TRUTH = _vocabulary("label labels y true truth target targets gt gold actual obs observed ytrue")
OUTCOME = _vocabulary("class outcome event result response default defaulted bad")
STATUS = _vocabulary("status event dead death died censored censor cens cnsr fustat delta os pfs dfs rfs")
FOLLOW_UP = _vocabulary("followup follow fu futime survival surv survtime rfstime tte")
TIME_UNIT = _vocabulary("time t duration days weeks months years")
"""These may as well be a feature's words, so they mean follow-up beside a `STATUS`, and with no others."""
PREDICTED = _vocabulary("pred preds predicted prediction predictions predict hat yhat ypred argmax decision")
PROBABILITY = _vocabulary("p prob probs proba probability probabilities pd confidence conf")
LOGIT = _vocabulary("logit logits margin margins logodds decision")
LOGARITHM = _vocabulary("log ln logp logprob logprobs lprob loglik loglikelihood")
PERCENT = _vocabulary("percent percentage pct %")
RANK = _vocabulary("rank percentile quantile")
SCORE = PROBABILITY | LOGIT | LOGARITHM | PREDICTED | _vocabulary("score scores risk forecast points")
TIME = _vocabulary("time timestamp date day week month quarter year season period")
NOT_SCORING_TIME = _vocabulary("birth born dob end last closed close resolved death exit until expiry updated")
"""Words of a date that is not when the row was scored."""
AFTERWARDS = _vocabulary("outcome result residual loss refund refunded recovery recovered chargeback")
DURATION = _vocabulary("days duration survival surv followup follow fu tte until los lifelength")
"""Words that may name a time to the event, as does any that ends in `time`."""
BOOKKEEPING = _vocabulary("id idx index unnamed fold weight weights count split")
SPLIT = _vocabulary("split subset partition phase dataset set")
ID = _vocabulary("id uid uuid guid key mrn hash")
ENTITY = _vocabulary(
    "customer cust client user login account patient subject person member participant respondent student employee "
    "borrower applicant household visitor player driver session device email"
)
"""A column that is named for one of these and no more, or with `NUMBER`, tells them apart."""
NUMBER = _vocabulary("no nr number name code")
MODEL = _vocabulary("model output out estimate raw")
"""Too common to name a score, but enough to make a column its rival."""
LABEL = _vocabulary("label labels")
"""Words of TRUTH that PyCaret 2, Azure ML and transformers give to the predicted class."""
OWN = "own"
"""The last word of a column of the scores' file that had to leave its name to the labels' file."""
OBSERVED = (TRUTH - LABEL - {"y", "target", "targets"}) | _vocabulary("outcome result")
"""Words that make an outcome even of a name that holds a score's, as in `prob1_outcome`."""
CORRECT = _vocabulary("correct right hit accurate match error wrong incorrect")
CONFIDENCE = _vocabulary("confidence conf")
CLASS_SCORES = SCORE | _vocabulary("distribution loglikelihood loglikelihoods lls softmax")
"""Words that name a list with a score for each class."""
FEATURES = _vocabulary("embedding embeddings emb features hidden token tokens ids mask")
"""Words that name a list which is not a score for each class, as `token_logprobs` is not."""


def says_right(name: str) -> bool:
    """Whether a column of this name says if a prediction was right, as `is_correct` does."""
    return "correct" in words(name) and not words(name) & {"not", "answer", "label", "class", "choice"}
