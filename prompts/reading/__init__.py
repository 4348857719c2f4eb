"""The readers of replies: verdicts, speeches and moves."""
