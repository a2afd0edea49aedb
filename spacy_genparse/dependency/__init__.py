"""Dependency trees and the models that parse them. Words go in, structures come out."""
