"""What can be asked of a problem: reading an ask, answering it by cases, and giving the answer its digits."""
