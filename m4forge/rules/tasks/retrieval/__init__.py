"""Which image matches a query?"""
