"""Training aids. Only the training environment imports them, so none reaches evaluation."""
