"""What a build or an audit tells its user: the lists, the summary and the page."""
