//! Renders findings and plans as text, JSON, JUnit, SARIF, Markdown, HTML and CI pipelines.
