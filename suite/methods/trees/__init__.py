"""The one tree engine, a module for each stage.

Training: `binning` turns values into bytes; `gradients` gives each event two numbers to sum;
`histograms` sums them by bin; `splitting` finds the best cut; `routing` sends events down the tree;
`growing` orders those steps and shares them among threads; `grower` is what a method calls.
The result is a `forest`, which `scoring` evaluates.
"""
