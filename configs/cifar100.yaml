# CIFAR-100. A Boltzmann machine starts from learned patch features, not from pixels.
dataset: cifar100
oneshot:
  descriptor: patches
  per-class: 200
  hidden: [500]
  features: 500
  words: 50
