"""What a step can show. Each phase has a folder here, and its templates in the app of that name.

A new screen is a module with a subclass of `contract.Screen`, and a template.
"""
