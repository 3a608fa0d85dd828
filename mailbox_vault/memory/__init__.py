"""Knowledge as Markdown: findings, orders, context, the spawn block, search and merging."""
