"""What a business asks of a study: how long its subjects last, what they are worth, and what it will lose."""
