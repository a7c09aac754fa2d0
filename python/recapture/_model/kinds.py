"""The priors of the named kinds of reviewer. benchmarks/fit_priors.py writes this file.

They are fitted to the public reviews that docs/evidence/real-reviews.md credits.
"""

FITTED = {
    "inspection": {
        "detection": 0.3,
        "detection_sd": 0.421,
        "reviewer_sd": 0.525,
        "difficulty_sd": 1.38,
        "difficulty_sd_spread": 0.794,
        "blind_share": 0.00985,
        "blind_share_spread": 1.25,
    },
    "contest": {
        "detection": 0.0555,
        "detection_sd": 0.706,
        "reviewer_sd": 0.581,
        "difficulty_sd": 0.817,
        "difficulty_sd_spread": 0.765,
        "blind_share": 0.0295,
        "blind_share_spread": 1.25,
    },
    "llm": {
        "detection": 0.348,
        "detection_sd": 0.863,
        "reviewer_sd": 0.749,
        "difficulty_sd": 1.79,
        "difficulty_sd_spread": 0.528,
        "blind_share": 0.167,
        "blind_share_spread": 1.35,
    },
    "tool": {
        "detection": 0.294,
        "detection_sd": 1.79,
        "reviewer_sd": 0.577,
        "difficulty_sd": 1.94,
        "difficulty_sd_spread": 0.83,
        "blind_share": 0.569,
        "blind_share_spread": 1.49,
    },
}
