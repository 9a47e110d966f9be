//! Lowers OpenMP `map` clauses to calls of libomptarget.
