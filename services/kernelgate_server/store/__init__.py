"""Model versions, uploaded data sets and reports, in a folder or an S3 bucket."""
