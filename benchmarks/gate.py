"""The false alarms and the power of `check` with no limit, and the false alarms of `--fail-on-change`.

Every run fits `auto` anew, on rows that are drawn as its batches are. The argument is the number of runs.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from scipy.special import softmax

import tui_calib
from benchmarks.common import show, sigmoid

FIT_ROWS = (300, 2000, 20_000)
GROUP = 10


def draw(rng, rows, design="plain", centre=-1.5, shift=0.0, spread=1.2):
    """A model that is off in level and slope. Over 30,000 rows come as counts of 4,000 scores."""
    if design == "classes":
        z = rng.normal(0, 2, (rows, 5))
        return {"scores": softmax(1.5 * z, axis=1), "labels": (z + rng.gumbel(size=z.shape)).argmax(axis=1)}
    lines = min(rows, 4000) if rows > 30_000 else rows
    z, more = rng.normal(centre, spread, lines), {}
    if rows > lines:
        # A fine grid, so that the counts are a sample of one population.
        z = centre + spread * np.linspace(-4.5, 4.5, lines)
        density = np.exp(-(((z - centre) / spread) ** 2) / 2)
        copies = rng.multinomial(rows, density / density.sum())
        events = rng.binomial(copies, sigmoid(z + shift))
        counts, z, y = np.r_[events, copies - events], np.r_[z, z], np.repeat([1, 0], lines)
        return {"scores": sigmoid(1.4 * z + 0.5)[counts > 0], "labels": y[counts > 0], "counts": counts[counts > 0]}
    noise = rng.logistic(size=rows)
    if design in ("groups", "centres"):
        groups = np.arange(rows) // GROUP if design == "groups" else rng.integers(20, size=rows)
        noise = np.where(rng.random(rows) < (0.7 if design == "groups" else 0.2), noise[groups], noise)
        more = {"groups": groups}
    y = noise < z + shift
    if design == "weights":
        more = {"weights": rng.lognormal(0, 1, rows)}
    if design == "periods":
        more = {"times": rng.integers(12, size=rows)}
    if design == "downsampled":
        z = rng.normal(centre - 2, spread, 10 * rows)
        y = rng.logistic(size=len(z)) < z + shift
        kept = y | (rng.random(len(z)) < 0.05)
        z, y, more = z[kept], y[kept], {"weights": np.where(y[kept], 1, 20)}
    return {"scores": sigmoid(1.4 * z + 0.5), "labels": y, **more}


def fitted(rng, rows, design, **shape):
    own = {name: each for name, each in draw(rng, rows, design, **shape).items() if name != "times"}
    return tui_calib.fit(**own, force=True)


def fails(batch, calibrator, **limits):
    """On its findings. A batch that is too little to judge by is counted apart."""
    result = tui_calib.check(**batch, calibrator=calibrator, **limits)._found
    return bool(result.failures), bool(result.insufficient)


def sound(seed, design, sizes):
    rng = np.random.default_rng([2027, seed])
    centre = (-1.5, 0.0, -3.5)[seed // 3 % 3] if design in ("plain", "periods") else -1.5
    calibrator = fitted(rng, FIT_ROWS[seed % 3], design, centre=centre)
    batches = [draw(rng, rows, design, centre) for rows in sizes]
    return [(*fails(each, calibrator), fails(each, calibrator, fail_on_change=True)[0]) for each in batches]


def moved(seed, fit_rows, rows, centre, shift):
    rng = np.random.default_rng([2028, seed])
    calibrator = fitted(rng, fit_rows, "plain", centre=centre)
    return fails(draw(rng, rows, centre=centre, shift=shift * (-1) ** (seed * (centre > -5))), calibrator)[0]


def other_mix(seed):
    """The scores move, and each still means what it did."""
    rng = np.random.default_rng([2029, seed])
    return fails(draw(rng, 20_000, centre=0.0), fitted(rng, FIT_ROWS[seed % 3], "plain"))[0]


SOUND = {
    "plain": (300, 3000, 100_000, 10_000_000),
    "weights": (300, 10_000),
    "downsampled": (300, 10_000),
    "groups": (300, 10_000),
    "centres": (3000,),
    "classes": (300, 3000),
    "periods": (6000,),
}

if __name__ == "__main__":
    runs, only = int(sys.argv[1]) if sys.argv[1:] else 3000, sys.argv[2:]
    with ProcessPoolExecutor() as pool:

        def rate(run, count=runs):
            return 100 * np.mean(list(pool.map(run, range(count), chunksize=20)), axis=0)

        for design, sizes in ((name, each) for name, each in SOUND.items() if name in (only or SOUND)):
            found = rate(partial(sound, design=design, sizes=sizes))
            for rows, (alarms, lacking, changes) in zip(sizes, found, strict=True):
                show(f"Sound, {design}, {rows:,} rows ({lacking:.1f}% too little): fails", alarms, most=0.2, unit="%")
                show("  with --fail-on-change", changes, most=0.2, unit="%")
        if "power" in (only or ["power"]):
            show("Sound, with the scores' mean moved by 1.5: fails", rate(other_mix), most=0.2, unit="%")
            for fit_rows in (2000, 20_000):
                for centre, events in ((0.0, 50), (-1.5, 23), (-2.7, 10)):
                    power = rate(partial(moved, fit_rows=fit_rows, rows=2000, centre=centre, shift=0.5), 400)
                    show(f"A shift of 0.5 on 2,000 rows, {events}% events, fit on {fit_rows:,}", power, 90, unit="%")
            for fit_rows in (20_000, 200_000):
                power = rate(partial(moved, fit_rows=fit_rows, rows=20_000, centre=-6.0, shift=np.log(2)), 400)
                show(f"100 expected events of 20,000 double, fit on {fit_rows:,}", power, 90, unit="%")
