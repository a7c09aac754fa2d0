"""Findings in their authors' words, before anyone has said which are the same defect."""
