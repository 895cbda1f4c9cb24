"""A figure that a notebook shows without pyplot having been set up."""

import io

from matplotlib.figure import Figure


class Plot(Figure):
    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=100)
        return image.getvalue()
