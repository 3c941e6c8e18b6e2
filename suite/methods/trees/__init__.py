"""The one tree engine, a module for each stage.

Training: `binning` turns values into `codes`; `losses` gives each event two numbers, which
`gradients` packs; `histograms` sums them by bin; `splitting` finds the best cut, as `searching`
directs; `routing` sends events down the tree. `growing` orders those steps, `teamwork` shares them
among threads, and `workspace` holds their arrays. `grower` is what a method calls.

The result is a `forest`, which `scoring` evaluates.
"""
