"""Kernels that walk down the columns of a matrix, or transpose it."""

import numpy as np

from suite import ir
from suite.case import Buffer, Case, Random, cases, output
from suite.ir import Value

PITCH = 192


@cases([4, 128], [8, 32])
def running_totals(random: Random, height: int, width: int) -> Case:
    """The loop carries a matrix of one row."""

    def kernel(x: Value, y: Value, rows: Value) -> None:
        def add(top: Value, totals: Value) -> Value:
            tile = ir.load(x + (ir.offsets(height, width) + top * width))
            return totals + ir.reduce(tile, 0).expand(0)

        (totals,) = ir.loop(0, rows, height, add, ir.full((1, width), 3, "f32"))
        ir.store(y + ir.offsets(1, width), totals)

    x = random.integers(-9, 10, 5 * height, width)
    return Case(kernel, 1, Buffer("f32", x), output("f32", x.sum(0) + 3), len(x))


@cases([64, 8], [16, 32], [8, 256])
def doubled_and_summed(random: Random, width: int, height: int) -> Case:
    """The tile's first axis runs along the matrix's rows."""
    rows, columns = 10 * height, 3 * width

    def kernel(x: Value, y: Value, sums: Value) -> None:
        column = ir.program_id() * width + ir.arange(width)

        def add(top: Value, totals: Value) -> Value:
            at = column.expand(1) + (top + ir.arange(height)).expand(0) * PITCH
            tile = ir.load(x + at)
            ir.store(y + at, tile + tile)
            return totals + tile

        (totals,) = ir.loop(0, rows, height, add, ir.full((width, height), 0, "i16"))
        ir.store(sums + column, ir.reduce(totals, 1))

    x = np.zeros((rows, PITCH), int)
    x[:, :columns] = random.integers(-9, 10, rows, columns)
    y = Buffer("i16", np.zeros_like(x), 2 * x)
    return Case(kernel, 3, Buffer("i16", x), y, output("i16", x[:, :columns].sum(0)))


@cases()
def channels_last(random: Random) -> Case:
    """Programs go on along z where y ends, as Inductor's do."""
    images, channels, pixels = 2, 32, 96

    def kernel(x: Value, y: Value) -> None:
        number = ir.program_id("y") + ir.program_id("z") * ir.num_programs("y")
        place = (number * 32 + ir.arange(32)).expand(1)
        channel = ir.arange(channels).expand(0)
        image, pixel = place // pixels, place % pixels
        tile = ir.load(x + (image * (channels * pixels) + channel * pixels + pixel))
        ir.store(y + (place * channels + channel), tile)

    x = random.integers(-999, 1000, images, channels, pixels)
    return Case(kernel, (1, 3, 2), Buffer("i16", x), output("i16", x.transpose(0, 2, 1)))


@cases()
def totals(random: Random) -> Case:
    """The loop only reads, and takes whole vectors."""

    def kernel(x: Value, y: Value, rows: Value) -> None:
        column = ir.program_id() * 64 + ir.arange(64)

        def add(top: Value, sums: Value) -> Value:
            at = (top + ir.arange(64)).expand(1) * PITCH + column.expand(0)
            return sums + ir.load(x + at).to("f32")

        ir.store(
            y + column, ir.reduce(ir.loop(0, rows, 64, add, ir.full((64, 64), 0, "f32"))[0], 0)
        )

    x = random.integers(-9, 10, 11 * 64, PITCH)
    return Case(kernel, 3, Buffer("f16", x), output("f32", x.sum(0)), len(x))


@cases()
def scaled_channels(random: Random) -> Case:
    """A batch norm's indices: a channel's pixels are no whole number of tiles."""
    channels, pixels = 6, 784

    def kernel(x: Value, scales: Value, y: Value) -> None:
        index = ir.program_id() * 1024 + ir.arange(1024)
        ir.store(y + index, ir.load(x + index) * ir.load(scales + index // pixels % channels))

    x, scales = random.integers(-99, 100, 5 * 1024), random.integers(-99, 100, channels)
    y = output("i16", x * scales[np.arange(len(x)) // pixels % channels])
    return Case(kernel, 5, Buffer("i16", x), Buffer("i16", scales), y)


@cases()
def pooled_pairs(random: Random) -> Case:
    def kernel(x: Value, y: Value) -> None:
        index = ir.program_id() * 1024 + ir.arange(1024)
        ir.store(y + index, ir.load(x + index * 2) + ir.load(x + (index * 2 + 1)))

    x = random.integers(-99, 100, 2048, 2)
    return Case(kernel, 2, Buffer("i16", x), output("i16", x.sum(1)))


@cases()
def channel_products(random: Random) -> Case:
    """A long loop, whose loads run ahead, divides its counter into image and pixel."""
    images, channels, pixels = 16, 2, 832

    def kernel(x: Value, y: Value, sums: Value) -> None:
        def add(first: Value, totals: Value) -> Value:
            index = first + ir.arange(1024)
            at = (index // pixels * channels + ir.program_id()) * pixels + index % pixels
            product = ir.load(x + at) * ir.load(y + at)
            ir.store(sums + channels + at, product)
            return totals + product

        (totals,) = ir.loop(0, images * pixels, 1024, add, ir.full((1024,), 0, "i16"))
        ir.store(sums + ir.program_id(), ir.reduce(totals, 0))

    x, y = random.integers(-2, 3, 2, images, channels, pixels)
    sums = output("i16", np.append((x * y).sum((0, 2)), x * y))
    return Case(kernel, channels, Buffer("i16", x), Buffer("i16", y), sums)
