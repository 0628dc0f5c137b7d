//! Reads facts from ELF files, bundles, code objects, kpack archives and Tensile indexes.
