"""What a page says, apart from what stands around it: its main text, Markdown, title, date and author."""
