//! Unpacks package and source archives without leaving their folder.
