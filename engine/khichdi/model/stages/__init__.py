"""A model is a chain of stages: rules around windows around the choice by script around a calibrated ensemble.

Each wraps the next, has one method, and stores itself. A feature that is off is a stage that is absent.
"""
