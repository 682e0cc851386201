"""What is learnt from training rows and applied to any: scaling, transforms and editing."""
