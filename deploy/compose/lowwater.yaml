# The pipeline's settings under Docker Compose. The addresses and the password come from docker-compose.yml.
# docs/settings.md lists every key.
name: lowwater
