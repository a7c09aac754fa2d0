"""The priors of the named kinds of reviewer. benchmarks/fit_priors.py writes this file.

They are fitted to the public reviews that docs/evidence/real-reviews.md credits.
"""

FITTED = {
    "inspection": {
        "detection": 0.299,
        "detection_sd": 0.422,
        "reviewer_sd": 0.525,
        "difficulty_sd": 1.39,
        "difficulty_sd_spread": 0.797,
        "blind_share": 0.00987,
        "blind_share_spread": 1.25,
    },
    "contest": {
        "detection": 0.0554,
        "detection_sd": 0.702,
        "reviewer_sd": 0.581,
        "difficulty_sd": 0.82,
        "difficulty_sd_spread": 0.765,
        "blind_share": 0.0295,
        "blind_share_spread": 1.25,
    },
    "llm": {
        "detection": 0.347,
        "detection_sd": 0.895,
        "reviewer_sd": 0.749,
        "difficulty_sd": 1.87,
        "difficulty_sd_spread": 0.529,
        "blind_share": 0.17,
        "blind_share_spread": 1.35,
    },
    "tool": {
        "detection": 0.295,
        "detection_sd": 1.81,
        "reviewer_sd": 0.577,
        "difficulty_sd": 1.95,
        "difficulty_sd_spread": 0.823,
        "blind_share": 0.572,
        "blind_share_spread": 1.49,
    },
}
