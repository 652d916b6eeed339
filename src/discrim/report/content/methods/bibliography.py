"""What the methods section cites, apart from each method's own sources."""

from discrim.references import Reference

BOX = Reference(
    "Box, G. E. P. (1949). A general distribution theory for a class of likelihood criteria. "
    "Biometrika, 36, 317–346."
)
BINDER = Reference(
    "Binder, D. A. (1983). On the variances of asymptotically normal estimators from complex "
    "surveys. International Statistical Review, 51, 279–292."
)
CARROLL = Reference(
    "Carroll, R. J., Ruppert, D., Stefanski, L. A., & Crainiceanu, C. M. (2006). Measurement "
    "error in nonlinear models (2nd ed.). Boca Raton: Chapman & Hall/CRC."
)
CHOW = Reference(
    "Chow, C. K. (1970). On optimum recognition error and reject tradeoff. IEEE Transactions on "
    "Information Theory, 16, 41–46."
)
DELONG = Reference(
    "DeLong, E. R., DeLong, D. M., & Clarke-Pearson, D. L. (1988). Comparing the areas under two "
    "or more correlated receiver operating characteristic curves: A nonparametric approach. "
    "Biometrics, 44, 837–845."
)
DEMPSTER = Reference(
    "Dempster, A. P., Laird, N. M., & Rubin, D. B. (1977). Maximum likelihood from incomplete "
    "data via the EM algorithm. Journal of the Royal Statistical Society B, 39, 1–38."
)
HAND = Reference(
    "Hand, D. J., & Till, R. J. (2001). A simple generalisation of the area under the ROC curve "
    "for multiple class classification problems. Machine Learning, 45, 171–186."
)
HARRELL = Reference(
    "Harrell, F. E. (2015). Regression modeling strategies (2nd ed.). Cham: Springer."
)
HOLM = Reference(
    "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
    "Journal of Statistics, 6, 65–70."
)
HOSMER = Reference(
    "Hosmer, D. W., & Lemeshow, S. (1980). Goodness of fit tests for the multiple logistic "
    "regression model. Communications in Statistics: Theory and Methods, 9, 1043–1069."
)
KAISER = Reference(
    "Kaiser, H. F. (1958). The varimax criterion for analytic rotation in factor analysis. "
    "Psychometrika, 23, 187–200."
)
LACHENBRUCH = Reference(
    "Lachenbruch, P. A., & Mickey, M. R. (1968). Estimation of error rates in discriminant "
    "analysis. Technometrics, 10, 1–11."
)
MARDIA = Reference(
    "Mardia, K. V. (1970). Measures of multivariate skewness and kurtosis with applications. "
    "Biometrika, 57, 519–530."
)
NADEAU = Reference(
    "Nadeau, C., & Bengio, Y. (2003). Inference for the generalization error. Machine Learning, "
    "52, 239–281."
)
OJALA = Reference(
    "Ojala, M., & Garriga, G. C. (2010). Permutation tests for studying classifier performance. "
    "Journal of Machine Learning Research, 11, 1833–1863."
)
PUSTEJOVSKY = Reference(
    "Pustejovsky, J. E., & Tipton, E. (2018). Small-sample methods for cluster-robust variance "
    "estimation and hypothesis testing in fixed effects models. Journal of Business & Economic "
    "Statistics, 36, 672–683."
)
RAO_SCOTT = Reference(
    "Rao, J. N. K., & Scott, A. J. (1984). On chi-squared tests for multiway contingency tables "
    "with cell proportions estimated from survey data. Annals of Statistics, 12, 46–60."
)
STONE = Reference(
    "Stone, M. (1974). Cross-validatory choice and assessment of statistical predictions. Journal "
    "of the Royal Statistical Society B, 36, 111–147."
)
WILKS = Reference(
    "Wilks, S. S. (1932). Certain generalizations in the analysis of variance. Biometrika, 24, "
    "471–494."
)
WILSON = Reference(
    "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference. "
    "Journal of the American Statistical Association, 22, 209–212."
)
YOUDEN = Reference("Youden, W. J. (1950). Index for rating diagnostic tests. Cancer, 3, 32–35.")
