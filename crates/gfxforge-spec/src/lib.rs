//! Spack's spec language: parse, print, satisfy, constrain.
