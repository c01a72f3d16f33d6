site_name: cdktf-kube-addons
theme: readthedocs
strict: true
use_directory_urls: false
hooks: [docs/site.py]
exclude_docs: |
  /site.py
  __pycache__/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [constructs]
          options:
            allow_inspection: false
            merge_init_into_class: true
            show_if_no_docstring: true
            show_root_heading: true
            show_source: false
            docstring_options: {warnings: false}
nav:
  - index.md
  - tutorial.md
  - Add-ons:
      [catalogue.md, helm.md, manifests.md, calico.md, config-sync.md, config-management.md, source-controller.md,
      helm-operator.md, own-add-on.md]
  - Flux:
      [flux.md, flux-install.md, flux-git.md, flux-oci-and-buckets.md, flux-sync.md, flux-objects.md,
      flux-variables.md, flux-ownership.md]
  - Commands: [diff.md, rehearse.md, status.md, vendor.md, sandbox.md, pull-requests.md]
  - Running it: [clusters.md, secrets.md, upgrades-and-removal.md, migration.md, cdktn.md, troubleshooting.md]
  - Reference: [api.md, CHANGELOG.md, limits.md, performance.md, architecture.md]
