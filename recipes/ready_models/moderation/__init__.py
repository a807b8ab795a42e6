"""`ready:moderation`: a small head on frozen LaBSE, from open data sets and model-written sentences."""
