"""What happens between asking for a reply and getting it: storing, counting, holding back and stopping."""
