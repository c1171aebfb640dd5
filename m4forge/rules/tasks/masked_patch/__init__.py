"""MPF-Bench's question: which patch fills the masked cell?"""
