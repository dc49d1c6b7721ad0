"""Prints a graph whose values are shared or whose ops are wide: `sprawling.py KIND`."""

import random
import sys

from builder import binary, concat, cut, derive, matmul, reduce, reshape, select, softmax, transpose
from graph import Graph, constant, small_argument

dice = random.Random(1)


def given(shape, element="f32", low=-3, high=3):
    return small_argument(dice, shape, element, low, high)


def rounds(pair, first, second):
    for _ in range(48):
        pair = [binary(first, *pair), binary(second, *reversed(pair))]
    return pair[0]


def attend(change):
    scores = matmul(given((1, 16, 16), low=-1, high=1), given((1, 16, 40), low=-1, high=1))
    return matmul(softmax(change(scores), 2), given((1, 40, 16), low=1))


def rows():
    pair = [given((1, 4), "i32", 0, 15) for _ in range(2)]
    return derive("gather", (1, 4, 8), given((1, 16, 8)), rounds(pair, "maximum", "minimum"))


def masks():
    kept = rounds([given((1, 1, 40), "i1") for _ in range(2)], "logical_or", "logical_and")
    return attend(lambda scores: select(kept, scores, constant((1, 1, 1), "f32", [-float("inf")])))


def residuals():
    def change(scores):
        for _ in range(40):
            scores = binary("add", scores, binary("mul", scores, constant((1, 1, 1), "f32", [0.01])))
        return scores

    return attend(change)


def shuffle(x, turn):
    return reshape(transpose(reshape(x, [(1, 3, 35), (1, 5, 21), (1, 7, 15)][turn % 3]), [0, 2, 1]), x.shape)


def shuffles():
    x = given((1, 7, 15))
    for turn in range(60):
        x = shuffle(x, turn)
    return matmul(x, given((1, 15, 4)))


def mixes():
    x = matmul(given((1, 7, 4)), given((1, 4, 15)))
    for turn in range(40):
        x = (
            binary("maximum", x, shuffle(x, turn))
            if turn % 4 == 3
            else derive("abs", x.shape, shuffle(x, turn))
        )
    return matmul(x, given((1, 15, 4)))


def halves():
    pair = [given((1, 8), "f16") for _ in range(2)]
    for _ in range(40):
        low, high = ([cut(x, [0, start], (1, 4)) for x in pair] for start in (0, 4))
        pair = [concat([low[0], high[1]], 1), concat([low[1], high[0]], 1)]
    return binary("add", *pair)


def pieces():
    return concat([given((3, 1 + i % 4)) for i in range(60)], 1)


def repeats():
    return concat(dice.choices([given((1 + i % 2, 8)) for i in range(11)], k=200), 0)


def addends():
    total = matmul(given((1, 2, 4)), given((1, 4, 2)))
    for _ in range(520):
        total = binary("add", total, given((1, 1, 1)))
    return total


def maxima():
    x = given((2, 64), low=-99, high=99)
    for _ in range(40):
        x = select(binary("greater", reduce("max", x, 1), x), x, constant((1, 1), "f32", [-100]))
    return x


print(Graph((globals()[sys.argv[1]](),)).text())
