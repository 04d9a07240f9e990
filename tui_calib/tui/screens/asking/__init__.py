"""The dialogs, and the fields that they share."""
