"""Ways to reach a human who is not looking at the inbox: desktop dialogs, a webhook, and Apprise."""
