"""List the published works that a description of a study cites."""

import re
from collections.abc import Iterable
from importlib.metadata import version

from recommender_core.files.reports.markdown import Paragraph

_WORKS = {
    "Abdollahpouri et al. 2021": (
        "Abdollahpouri, H., Mansoury, M., Burke, R., Mobasher, B., & Malthouse, E. (2021). "
        "User-centered evaluation of popularity bias in recommender systems. UMAP '21, 119–129."
    ),
    "Adomavicius et al. 2014": (
        "Adomavicius, G., Bockstedt, J., Curley, S., & Zhang, J. (2014). De-biasing user "
        "preference ratings in recommender systems. IntRS workshop at RecSys '14."
    ),
    "Adomavicius and Kwon 2012": (
        "Adomavicius, G., & Kwon, Y. (2012). Improving aggregate recommendation diversity using "
        "ranking-based techniques. IEEE Transactions on Knowledge and Data Engineering, 24(5), "
        "896–911."
    ),
    "Becker et al. 1964": (
        "Becker, G. M., DeGroot, M. H., & Marschak, J. (1964). Measuring utility by a "
        "single-response sequential method. Behavioral Science, 9(3), 226–232."
    ),
    "Bell and Koren 2007": (
        "Bell, R. M., & Koren, Y. (2007). Scalable collaborative filtering with jointly derived "
        "neighborhood interpolation weights. ICDM 2007, 43–52."
    ),
    "Bell and McCaffrey 2002": (
        "Bell, R. M., & McCaffrey, D. F. (2002). Bias reduction in standard errors for linear "
        "regression with multi-stage samples. Survey Methodology, 28(2), 169–181."
    ),
    "Chen et al. 2016": (
        "Chen, D. L., Schonger, M., & Wickens, C. (2016). oTree: An open-source platform for "
        "laboratory, online, and field experiments. Journal of Behavioral and Experimental "
        "Finance, 9, 88–97."
    ),
    "Ekstrand et al. 2014": (
        "Ekstrand, M. D., Harper, F. M., Willemsen, M. C., & Konstan, J. A. (2014). User "
        "perception of differences in recommender algorithms. RecSys '14, 161–168."
    ),
    "Fagerlin et al. 2007": (
        "Fagerlin, A., Zikmund-Fisher, B. J., Ubel, P. A., Jankovic, A., Derry, H. A., & Smith, "
        "D. M. (2007). Measuring numeracy without a math test: Development of the Subjective "
        "Numeracy Scale. Medical Decision Making, 27(5), 672–680."
    ),
    "Holm 1979": (
        "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
        "Journal of Statistics, 6(2), 65–70."
    ),
    "Johansen 1980": (
        "Johansen, S. (1980). The Welch-James approximation to the distribution of the residual "
        "sum of squares in a weighted linear regression. Biometrika, 67(1), 85–92."
    ),
    "Krause et al. 2025": (
        "Krause, T., Göritz, L., & Gratz, R. (2025). The effect of gender de-biased "
        "recommendations: A user study on gender-specific preferences. CHI '25. "
        "doi:10.1145/3706598.3713155"
    ),
    "Sarwar et al. 2001": (
        "Sarwar, B., Karypis, G., Konstan, J., & Riedl, J. (2001). Item-based collaborative "
        "filtering recommendation algorithms. WWW '01, 285–295."
    ),
    "Smyth and McClave 2001": (
        "Smyth, B., & McClave, P. (2001). Similarity vs. diversity. ICCBR 2001, 347–361."
    ),
    "Steck 2018": "Steck, H. (2018). Calibrated recommendations. RecSys '18, 154–162.",
    "Swim et al. 1995": (
        "Swim, J. K., Aikin, K. J., Hall, W. S., & Hunter, B. A. (1995). Sexism and racism: "
        "Old-fashioned and modern prejudices. Journal of Personality and Social Psychology, "
        "68(2), 199–214."
    ),
    "Willemsen et al. 2016": (
        "Willemsen, M. C., Graus, M. P., & Knijnenburg, B. P. (2016). Understanding the role of "
        "latent feature diversification on choice difficulty and satisfaction. User Modeling and "
        "User-Adapted Interaction, 26(4), 347–389."
    ),
    "Williams 1949": (
        "Williams, E. J. (1949). Experimental designs balanced for the estimation of residual "
        "effects of treatments. Australian Journal of Scientific Research A, 2(2), 149–168."
    ),
    "Yao and Huang 2017": (
        "Yao, S., & Huang, B. (2017). Beyond parity: Fairness objectives for collaborative "
        "filtering. Advances in Neural Information Processing Systems, 30."
    ),
}
"""The works stand in alphabetical order, each under its authors and year as a text cites them."""
_NAME = r"[A-Z][^\W\d]+(?:-[^\W\d]+)?"
_CITATION = re.compile(
    rf"({_NAME}(?: et al\.| (?:and|&) {_NAME})?)(?:'s)?(?:, | \()((?:19|20)\d\d)(?=[);,])"
)


def references_in(paragraphs: Iterable[Paragraph]) -> list[Paragraph]:
    """Return the works that these paragraphs cite, and then the software.

    A questionnaire's `source` may cite a work that is not known here. The author is asked for it.
    """
    text = re.sub("“[^”]*”", "", " ".join(paragraph.text for paragraph in paragraphs))
    cited = {f"{authors.replace('&', 'and')} {year}" for authors, year in _CITATION.findall(text)}
    references = [reference for work, reference in _WORKS.items() if work in cited]
    references.append(
        f"The recstudy contributors. recstudy (version {version('recstudy')}) [Software]."
    )
    references += [f"[TO DO: add {work}.]" for work in sorted(cited - _WORKS.keys())]
    return [Paragraph(reference) for reference in references]
