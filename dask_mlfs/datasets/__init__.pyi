from ._matrix import make_matrix as make_matrix
from ._planting import GeneratedDataset as GeneratedDataset
from ._text import make_text as make_text
