"""Data shaped as text and embeddings are: many terms, of which a few carry most of the weight."""

import io

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import TfidfTransformer

WORDS_A_ROW = 40
_NOISE = 0.3  # of a label's signal


def word_weights(rows, terms, seed):
    """TF-IDF rows of length 1, whose words' frequencies fall as 1 / rank, and their labels."""
    random = np.random.default_rng(seed)
    # Common words repeat, so more are drawn, and a row keeps its first distinct ones.
    drawn = _words(random, (rows, 3 * WORDS_A_ROW), terms)
    order = np.argsort(drawn, axis=1, kind="stable")
    is_new = np.empty(drawn.shape, bool)
    changes = np.diff(np.take_along_axis(drawn, order, axis=1), prepend=-1) > 0
    np.put_along_axis(is_new, order, changes, axis=1)
    read = is_new.cumsum(axis=1) <= WORDS_A_ROW
    places = np.nonzero(read)[0].astype(np.int32), drawn[read]
    X = TfidfTransformer().fit_transform(csr_matrix((np.ones(read.sum()), places), (rows, terms)))
    return X, _labels(random, X @ random.normal(size=terms))


def documents(rows, seed, vocabulary=50_000):
    """Texts of made-up words, whose frequencies fall as 1 / rank, and their labels."""
    random = np.random.default_rng(seed)
    spellings = _spellings(random, vocabulary)
    drawn = _words(random, (rows, WORDS_A_ROW), vocabulary)
    texts = [" ".join(words) for words in spellings[drawn].tolist()]
    return texts, _labels(random, random.normal(size=vocabulary)[drawn].sum(axis=1))


def requests(rows, classes, seed, vocabulary=4000, length=12):
    """Short texts, as to a help desk, in which about a third of the words belong to the class."""
    random = np.random.default_rng(seed)
    spellings, y = _spellings(random, vocabulary), random.integers(classes, size=rows)
    topics = random.integers(vocabulary, size=(classes, length))
    own = topics[y[:, None], random.integers(length, size=(rows, length))]
    drawn = np.where(random.random(own.shape) < 0.3, own, _words(random, own.shape, vocabulary))
    return [" ".join(words) for words in spellings[drawn].tolist()], y


def embeddings(rows, terms, seed):
    """Unit vectors whose variance falls as 1 / rank along randomly turned axes, and labels."""
    random = np.random.default_rng(seed)
    axes = np.linalg.qr(random.normal(size=(terms, terms)))[0]
    X = (random.normal(size=(rows, terms)) / np.sqrt(np.arange(1, terms + 1))) @ axes
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    X = X.round(8)  # as embeddings are published, which keeps the largest within a body's limit
    return X, _labels(random, X @ random.normal(size=terms))


def categories(rows, count, seed):
    """Each row's category out of `count`, its five numbers, and its label."""
    random = np.random.default_rng(seed)
    codes, numbers = random.integers(count, size=rows), random.normal(size=(rows, 5))
    signal = random.normal(size=count)[codes] + numbers @ random.normal(0, 0.5, 5)
    return codes, numbers, _labels(random, signal)


def as_libsvm(X, y):
    file = io.BytesIO()
    dump_svmlight_file(X, y, file, zero_based=False)
    return file.getvalue()


def as_csv(columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


def _spellings(random, vocabulary):
    letters = random.integers(ord("a"), ord("z") + 1, (vocabulary, 9), np.uint8)
    sizes = np.log2(np.arange(vocabulary) + 16).astype(int) // 2 + 1  # common words are short
    return np.array([bytes(row[:n]).decode() for row, n in zip(letters, sizes, strict=True)])


def _words(random, shape, vocabulary):
    shares = 1 / np.arange(1, vocabulary + 1)
    return random.choice(vocabulary, shape, p=shares / shares.sum()).astype(np.int32)


def _labels(random, signal):
    noisy = signal + random.normal(0, _NOISE * signal.std(), len(signal))
    return (noisy > np.median(noisy)).astype(int)
