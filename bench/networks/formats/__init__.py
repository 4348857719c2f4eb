"""The file formats of Bayesian networks. Each reader fills in `Declarations`, which checks them."""
