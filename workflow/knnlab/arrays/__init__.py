"""Array types and operations that several layers share."""
