"""The mathematics in a document, and the claims that it makes."""
