//! The Rayon contestant. rayon.c declares what is exported here, and harness/contestant.h says what
//! each function must do and what its caller guarantees.

mod algorithms;
mod harness;
mod pool;
mod recursions;
mod selection;
