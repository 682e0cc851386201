"""Pretrained encoders, which turn a document or an image into a vector of unit length.

Start at `encode.encode_contents`. It takes the inputs that `contents` lists, finds the model with
`locate`, checks it with `files`, and runs `networks` on the inputs that `cache` has no vector for.
Only `networks` imports torch, and only once there is something to encode.
"""
