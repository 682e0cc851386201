"""What the plan, the tests of significance and the report must agree on."""

BASE = "base"  # The experiment that an ablation's variants are compared with.
LEVEL = 0.05  # A p under it is called a difference.
