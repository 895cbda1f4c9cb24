"""Problems and results as users see them."""
