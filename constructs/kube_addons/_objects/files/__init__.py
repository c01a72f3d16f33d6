"""Upstream manifests and charts: how they are downloaded, locked, cached and vendored."""
