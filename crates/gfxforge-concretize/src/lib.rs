//! Turns a request and recipes into a concrete graph, or explains why there is none.
