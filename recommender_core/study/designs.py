from recommender_core.study.folders import design_folders, find_source, is_design  # noqa: F401  # MOVED
