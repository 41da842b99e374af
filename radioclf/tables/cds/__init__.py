"""Writing the CDS's fixed-width format, which the AAS journals call a machine-readable table.

astropy's writer rounds values and misplaces bytes, so `columns` chooses each format here.
"""
