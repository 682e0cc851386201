"""Pretrained encoders, which turn a document or an image into a vector of unit length.

`encode` is the way in. Only `networks` imports torch, and only once there is something to encode.
"""
