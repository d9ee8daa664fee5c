from ._base import Classifier as Classifier
from ._boosting import AdaBoostMHClassifier as AdaBoostMHClassifier
from ._chain import ChainClassifier as ChainClassifier
from ._linear import LinearClassifier as LinearClassifier
from ._mlm import MLMLMClassifier as MLMLMClassifier
from ._names import CLASSIFIERS as CLASSIFIERS
from ._names import make_classifier as make_classifier
